#include "clients/sql/functions.h"

#include <string.h>

/* Each name stands between spaces. */

static const char keywords[] =
    " all and any array as between by case cast char conflict cube decimal distinct else except "
    " exists filter from group having ilike in index intersect interval is join lateral like "
    " limit materialized not numeric offset on or over returning rollup row select set sets some "
    " then timestamp union using value values varchar when where ";

static const char without_effect[] =
    " abs age array_agg array_append array_length array_position array_remove array_to_json "
    " array_to_string avg bit_and bit_or bool_and bool_or btrim cardinality ceil ceiling "
    " char_length chr clock_timestamp coalesce concat concat_ws convert count curdate "
    " current_database current_setting current_timestamp date date_add date_format date_part "
    " date_sub date_trunc datediff decode dense_rank encode exp extract first_value floor format "
    " from_unixtime gen_random_uuid generate_series greatest group_concat hex if ifnull json_agg "
    " json_array json_arrayagg json_build_array json_build_object json_contains json_extract "
    " json_object json_set json_unquote json_value jsonb_agg jsonb_array_elements "
    " jsonb_array_elements_text jsonb_array_length jsonb_build_array jsonb_build_object "
    " jsonb_each jsonb_object_agg jsonb_set lag last_value lead least left length ln log lower "
    " lpad ltrim make_interval max md5 min mod now nullif octet_length percentile_cont "
    " pg_backend_pid pg_sleep plainto_tsquery position power rand random rank regexp_replace "
    " repeat replace reverse right round row_number row_to_json rpad rtrim sha2 sha256 sign sleep "
    " split_part sqrt starts_with stddev string_agg string_to_array strpos substr substring sum "
    " timestampdiff timezone to_char to_date to_json to_jsonb to_timestamp to_tsquery to_tsvector "
    " trim trunc ts_rank unhex unix_timestamp unnest upper utc_timestamp uuid version "
    " websearch_to_tsquery ";

/* Their effect is on the database, or ends with the transaction. */
static const char writing[] =
    " nextval pg_advisory_xact_lock pg_current_xact_id pg_notify pg_try_advisory_xact_lock setval "
    " txid_current ";

enum sql_kind coax__sql_kind_of_function(const char *name) {
    char spaced[SQL_FUNCTION_NAME_MAX + sizeof "  "] = " ";
    memcpy(stpcpy(spaced + 1, name), " ", sizeof " ");
    if (strstr(keywords, spaced) || strstr(without_effect, spaced)) return SQL_READ;
    return strstr(writing, spaced) ? SQL_WRITE : SQL_OTHER;
}
