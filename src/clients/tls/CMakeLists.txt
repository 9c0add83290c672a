coax_add_client(tls "TLS streams for coax" PACKAGES openssl THREADED)
