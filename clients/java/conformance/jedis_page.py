"""Prints a Java program that fails unless each call in docs/from-jedis.md has its stated result."""

import re
from pathlib import Path

page = (Path(__file__).parents[3] / "docs/from-jedis.md").read_text()
rows = re.findall(r"^\|.*\| `(cache\..*)` \| `(.*)` \|$", page.split("## Call by call")[1], re.M)
if len(rows) < 20:
    raise SystemExit("the table of calls was not found")
checks = "\n".join(f'expect({call}, "{result}");' for call, result in rows)
print(f"""
import io.cistern.client.*;
import java.util.*;

class Page {{
  static void expect(Object got, String stated) {{
    if (!String.valueOf(got).equals(stated)) throw new AssertionError(got + " is not " + stated);
  }}

  public static void main(String[] none) {{
    var minute = java.time.Duration.ofMinutes(1);
    var cache = Cistern.at(System.getenv("CISTERN_ADDRESS")).timeout(minute).build();
    {checks}
  }}
}}""")
