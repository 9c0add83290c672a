coax_add_client(sql "One interface and pool for coax's SQL clients" THREADED)
