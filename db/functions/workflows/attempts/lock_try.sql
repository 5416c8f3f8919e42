create or replace function kernel.lock_try(target bigint)
returns kernel.try
language plpgsql
as $$
declare
  board bigint := kernel.find_try(target);
begin
  perform kernel.lock_contexts(array[board]);
  return (select t from kernel.try t where t.context_id = board);
end $$;

comment on function kernel.lock_try is 'Lock the try that a context is, or is an attempt of. That comes before any attempt''s lock.';
