"""The protocol suite on each database, and with threads and TLS."""
import rig
import suite


class OnSQLite(suite.Suite, rig.Case):
    pass


class OnPostgres(suite.Suite, rig.Case):
    kind = rig.Postgres


class OnMariaDB(suite.Suite, rig.Case):
    kind = rig.MariaDB


class WithThreadsAndTLS(suite.Suite, rig.Case):
    options = ["--threads", "3"]
    uses_tls = True
