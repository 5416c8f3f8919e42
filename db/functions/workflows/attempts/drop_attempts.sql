create or replace function kj.drop_attempts(context text)
returns setof kj.attempts
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.find_context(context);
  try kernel.try;
  wanted uuid := (kj.context(context)).id;
begin
  -- Or an attempt could win by dropping its rivals.
  perform kernel.require_operator('drop an attempt');
  try := kernel.lock_try(target);
  if target = try.context_id then
    perform kernel.end_try(target, kernel.name_of(kernel.actor()) || ' dropped it');
  end if;
  perform kernel.end_attempt(a, 'unchecked', kernel.name_of(kernel.actor()) || ' dropped it')
  from kernel.attempt a where a.context_id = target and a.ended_at is null;
  update kernel.attempt a set fate = 'dropped' where target in (a.context_id, a.try_id) and a.fate is null;
  perform kernel.advance_try(try.context_id) where try.ended_at is null and target <> try.context_id;
  return query select * from kj.attempts_of(context) a where wanted in (a.id, a.try_id);
end $$;

comment on function kj.drop_attempts is
  'Stop and give up one attempt, or all of a try''s, and return them. `kj attempt drop` then removes their folders.';
