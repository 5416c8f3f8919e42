create or replace function kernel.running_jobs(folders text[])
returns table (ask_id uuid, turn_id bigint, context_id bigint, prompt_id bigint, started_at timestamptz)
language sql stable
as $$
  select b.ask_id, t.id, t.context_id, t.prompt_id, r.created_at
  from kernel.background b
  join kernel.redemption r on r.ask_id = b.ask_id
  join kernel.worker w on w.id = r.worker_id
  join kernel.ask a on a.id = b.ask_id
  join kernel.turn t on t.id = a.turn_id
  where b.ended_at is null and kernel.folders_overlap(array[a.cwd], folders)
$$;

comment on function kernel.running_jobs is 'The background commands that could be writing in some folders.';
