coax_add_client(sqlite "SQLite for coax" PACKAGES sqlite3 USES sql KEEP coax__sqlite_driver THREADED)
