create or replace function kernel.end_loop(target bigint, state text, reason text)
returns void
language plpgsql
as $$
declare
  pass kernel.pass := (select p from kernel.pass p where p.loop_id = target and p.ended_at is null);
begin
  perform kernel.end_pass(pass, 'unchecked', reason) where pass.turn_id is not null;
  update kernel.loop l set state = end_loop.state, reason = end_loop.reason, ended_at = kernel.now()
  where l.context_id = target;
  delete from kernel.originals o where o.context_id = target;
  perform kernel.add_block(target, kernel.caller(), 'system', 'notification', 'The loop has ended: ' || reason);
  perform kernel.note_change(target, 'loop ended', jsonb_build_object('loop', state));
end $$;

comment on function kernel.end_loop is 'The only way that a locked loop ends. It leaves no pass under way.';
