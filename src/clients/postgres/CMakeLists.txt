coax_add_client(postgres "PostgreSQL for coax"
    PACKAGES libpq USES sql KEEP coax__postgres_driver THREADED)
