create or replace function kernel.halt_schedules(cause text, keep_tokens boolean)
returns void
language plpgsql
as $$
begin
  perform kernel.stop_run(r, halt_schedules.cause) from kernel.schedule_run r where r.ended_at is null;
  update kernel.schedule s
  set paused_because = coalesce(s.paused_because, cause), digest = case when keep_tokens then s.digest end;
end $$;

comment on function kernel.halt_schedules is
  'After a restore, pause every schedule: its due times may have run since the backup, and that kernel may still be up.';
