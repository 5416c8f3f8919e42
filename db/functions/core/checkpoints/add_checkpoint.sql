create or replace function kernel.add_checkpoint(fresh kernel.checkpoint)
returns kernel.checkpoint
language sql
as $$
  insert into kernel.checkpoint (
    key, cause, folders, context_id, version, turn_id, ask_id, prompt_id, before_turn_id, created_at, closed_at, problem
  )
  values (
    fresh.key, fresh.cause, fresh.folders, fresh.context_id,
    (select h.version from kernel.head h where h.context_id = fresh.context_id), fresh.turn_id, fresh.ask_id,
    fresh.prompt_id, fresh.before_turn_id, kernel.now(), fresh.closed_at, fresh.problem
  )
  on conflict (key) do nothing
  returning *
$$;

comment on function kernel.add_checkpoint is
  'Store a checkpoint at its context''s present version. Null if its key has been recorded already.';
