create or replace function kernel.archive(target bigint)
returns kj.contexts
language plpgsql
as $$
begin
  perform kernel.end_turn(t, 'cancelled', ender => kernel.actor())
  from kernel.turn t where t.context_id = target and t.ended_at is null;
  -- Unfinished rc waits for a revival, and a job that is left only to end a stray process stays.
  perform kernel.release_job(j, case j.kind when 'rc' then timestamptz 'infinity' end)
  from kernel.job j where j.context_id = target and j.process is null;
  update kernel.context set state = 'archived', seat = null where id = target and state <> 'archived';
  return kernel.record_change(target, 'archived');
end $$;

comment on function kernel.archive is 'Stop all work in a locked context and make it read-only.';
