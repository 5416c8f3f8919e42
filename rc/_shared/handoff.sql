select kj.post_fact('.', 'handoff', 'Recent handoff notes for you:' || string_agg(
  format(e'\n\n%s, %s:\n%s', author, to_char(created_at, 'YYYY-MM-DD HH24:MI'), left(content, 4000)), '' order by position
))
from kj.handoff_tail(most => 5)
having count(*) > 0;
