"""Connection URLs for other logins to the pool's database."""

from dataclasses import dataclass
from urllib.parse import quote, urlencode

from psycopg.conninfo import conninfo_to_dict

from reticent.db.pool import Pool

# The options that are copied from the pool's URL. The others may hold its owner's secrets.
_SHARED_OPTIONS = ("host", "hostaddr", "port", "sslmode", "target_session_attrs")


@dataclass(frozen=True)
class LoginUrls:
    pool: Pool

    def build(self, login: str, password: str, database_name: str) -> str:
        options = {
            name: value
            for name, value in conninfo_to_dict(self.pool.url()).items()
            if name in _SHARED_OPTIONS
        }
        address = ""
        # A socket's folder, or a list of hosts, stays in the query string.
        if "," not in (host := str(options.get("host", "/"))) and not host.startswith(("/", "@")):
            del options["host"]
            address = (f"[{host}]" if ":" in host else host) + f":{options.pop('port', 5432)}"
        query = f"?{urlencode(options, quote_via=quote)}" if options else ""
        return f"postgresql://{login}:{password}@{address}/{quote(database_name, safe='')}{query}"
