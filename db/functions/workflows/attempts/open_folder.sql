create or replace function kernel.open_folder(attempt kernel.attempt)
returns void
language plpgsql
as $$
declare
  parked kernel.job;
begin
  perform kernel.lock_contexts(array[attempt.context_id]);
  update kernel.job j set available_at = kernel.now()
  where j.context_id = attempt.context_id and j.kind = 'rc' and j.available_at = 'infinity';
  delete from kernel.job j where j.turn_id = attempt.turn_id and j.available_at = 'infinity' returning * into parked;
  if found then
    update kernel.context c set awaits_folder = false where c.id = attempt.context_id;
    perform kernel.enqueue_rc(attempt.context_id, 'fork');
    perform kernel.enqueue(attempt.context_id, 'turn', attempt.turn_id, parked.argument);
  end if;
  perform pg_notify('kj_work', '');
end $$;

comment on function kernel.open_folder is
  'Start what waits for the folder of an attempt, which has been filled: its rc, and then its first tool call.';
