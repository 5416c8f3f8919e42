create or replace view kj.findings as
select f.id, f.hook, f.moment, f.verdict, f.message, c.label as context, a.tool, a.source, f.ask_id, f.created_at
from kernel.finding f
join kernel.ask a on a.id = f.ask_id
join kernel.turn t on t.id = a.turn_id
join kernel.context c on c.id = t.context_id;

comment on view kj.findings is
  'What each hook, and the risk scorer, made of each call: passed, logged, warned, asked, failed or denied.';
