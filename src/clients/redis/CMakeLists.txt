coax_add_client(redis "A Redis client for coax" PACKAGES hiredis USES tls THREADED)
