create or replace function kernel.halt_loops(cause text)
returns void
language plpgsql
as $$
begin
  perform kernel.end_loop(l.context_id, 'stopped', cause) from kernel.loop l where l.ended_at is null;
end $$;

comment on function kernel.halt_loops is 'After a restore, stop every loop.';
