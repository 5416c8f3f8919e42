create or replace function kj_worker.finish_filling(
  context uuid, worker uuid, start_digest text, originals jsonb, caveats text[], problem text
)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  attempt kernel.attempt := kernel.lock_held_attempt(context, worker);
begin
  if attempt.context_id is null or attempt.start_digest is not null then
    return;
  elsif problem is not null then
    perform kernel.end_attempt(attempt, 'unchecked', problem);
    perform kernel.advance_try(attempt.try_id);
  else
    update kernel.attempt a
    set start_digest = finish_filling.start_digest, caveats = finish_filling.caveats, worker_id = null
    where a.context_id = attempt.context_id;
    insert into kernel.originals select attempt.context_id, originals where originals <> 'null';
    perform kernel.open_folder(attempt);
  end if;
  perform pg_notify('kj_work', 'chores');
end $$;

comment on function kj_worker.finish_filling is
  'Record that an attempt has its files, and let its tool calls run. A `problem` with them ends the attempt.';
