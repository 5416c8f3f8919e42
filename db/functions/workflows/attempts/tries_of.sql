create or replace function kj.tries_of(context text)
returns table (id uuid, label text, state text)
language plpgsql stable security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
begin
  return query
  select board.uid, board.label, t.state
  from kernel.try t join kernel.context board on board.id = t.context_id
  where target in (t.context_id, t.source_id)
    or t.context_id = (select a.try_id from kernel.attempt a where a.context_id = target)
  order by t.context_id desc;
end $$;

comment on function kj.tries_of is 'The tries that were started from a context, or that it is part of, newest first.';
