create or replace function kj.reply(turn bigint)
returns text
language sql stable security definer set search_path = ''
as $$
  select string_agg(kernel.content(s.revision), e'\n\n' order by (s.revision).position)
  from kernel.turn t, kernel.since_call(t) s
  where t.id = turn and s.in_round and (s.block).kind = 'text' and (s.revision).status = 'done'
$$;

comment on function kj.reply is 'The text of a turn''s latest whole reply, or null if it has none.';
