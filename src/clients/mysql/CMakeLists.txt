coax_add_client(mysql "MySQL and MariaDB for coax" PACKAGES libmariadb libcrypto USES sql
    KEEP coax__mysql_driver THREADED)
