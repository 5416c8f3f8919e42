create or replace view kj.model_calls as
select m.id, m.turn_id, c.label as context, c.uid as context_id, b.name as backend, v.model,
  m.backend_kind = 'scripted' as scripted, m.state::text, m.stop_reason, m.error, m.input_tokens, m.cache_write_tokens,
  m.cache_read_tokens, m.output_tokens,
  m.conversation_id, m.length, m.started_at, m.ended_at, m.cost, nullif(m.key, '') as key, m.is_fallback
from kernel.model_call m
join kernel.conversation v on v.id = m.conversation_id
join kernel.context c on c.id = v.context_id
join kernel.backend b on b.id = v.backend_id;

comment on view kj.model_calls is
  'One row for each attempt to call a model. Total input is plain plus cache-write plus cache-read tokens; null is '
  'unreported. `cost` is in US dollars, and `key` says where the key was kept.';
