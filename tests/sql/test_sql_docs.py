import re

import pytest

from tests.support import docs


@pytest.mark.parametrize("page", [p for p in docs.PAGES if docs.blocks(p, "sql")], ids=lambda p: p.name)
def test_sql_examples_return_what_they_say(page, url, tenant, connect):
    """A line that starts with `-- >` gives a row."""
    code, owner = "\n".join(docs.blocks(page, "sql")), connect(url)
    owner.execute("SELECT set_config('reticent.tenant', %s, false)", [tenant])
    rows = []
    for statement in code.split(";\n"):
        cursor = owner.execute(statement)
        rows += [" ".join(map(str, row)) for row in cursor] if cursor.description else []
    assert rows == re.findall(r"^-- > (.*)$", code, re.MULTILINE)
