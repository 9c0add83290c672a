#!/bin/sh
# Makes the tests' certificates in a folder. Each NAME.pem holds a certificate, its intermediate if
# it has one, and its key.
set -eu
cd "$1"
mkdir -p issued
: >index
cat >ca.cnf <<END
[ca]
default_ca = own
[own]
database = index
new_certs_dir = issued
rand_serial = yes
default_md = sha256
copy_extensions = copy
unique_subject = no
policy = any
[any]
commonName = supplied
[req]
distinguished_name = any
END

quietly() { "$@" >log 2>&1 || { cat log >&2; exit 1; }; }

# issue NAME COMMON_NAME ISSUER EXTENSION [OPTION...]
issue() {
    name=$1 subject=$2 issuer=$3 extension=$4
    shift 4
    quietly openssl req -config ca.cnf -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -utf8 \
        -subj "/CN=$subject" -addext "$extension" -keyout "$name.key" -out request
    if [ "$issuer" = "$name" ]; then set -- -selfsign "$@"; else set -- -cert "$issuer.crt" "$@"; fi
    quietly openssl ca -config ca.cnf -batch -notext -keyfile "$issuer.key" -in request \
        -out "$name.crt" -days 2 "$@"
    cat "$name.crt" "$name.key" >"$name.pem"
}

authority=basicConstraints=critical,CA:true
loopback=subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1
issue ca "Test CA" ca $authority
issue middle "Test intermediate" ca $authority
issue server server ca $loopback
issue wildcard wildcard middle "subjectAltName=DNS:*.example.test"
cat middle.crt >>wildcard.pem
issue expired server ca $loopback -startdate 20200101000000Z -enddate 20200102000000Z
issue future server ca $loopback -startdate 21000101000000Z -enddate 21000102000000Z
issue stranger stranger stranger $loopback
issue client "Zoë, the client" ca extendedKeyUsage=clientAuth
quietly openssl pkey -in server.key -aes128 -passout pass:secret -out encrypted.key
