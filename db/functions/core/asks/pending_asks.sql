create or replace function kj.pending_asks()
returns setof kj.asks
language sql stable security definer set search_path = ''
as $$
  select v.* from kernel.turn t, lateral (select * from kj.asks v where v.id = t.ask_id offset 0) v
  where t.ended_at is null and t.ask_id is not null
  order by v.created_at
$$;

comment on function kj.pending_asks is
  'The asks that await an answer, oldest first. They are found from the live turns, however long the ledger is.';
