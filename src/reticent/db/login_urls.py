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

    def build(self, login: str, password: str, database_name: str, own_role: str | None = None) -> str:
        """`own_role` is the pool's role as the server names it."""
        given = conninfo_to_dict(self.pool.url())
        options = {name: value for name, value in given.items() if name in _SHARED_OPTIONS}
        # Supabase's pooler takes ROLE.PROJECT as the user, and finds the database by the last part.
        if "." in (user := str(given.get("user", ""))) and user != own_role:
            login += "." + quote(user.rpartition(".")[2], safe="")
        address = ""
        # A socket's folder, or a list of hosts, stays in the query string.
        if "," not in (host := str(options.get("host", "/"))) and not host.startswith(("/", "@")):
            del options["host"]
            address = (f"[{host}]" if ":" in host else host) + f":{options.pop('port', 5432)}"
        query = f"?{urlencode(options, quote_via=quote)}" if options else ""
        return f"postgresql://{login}:{password}@{address}/{quote(database_name, safe='')}{query}"
