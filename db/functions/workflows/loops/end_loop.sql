create or replace function kernel.end_loop(target bigint, state text, reason text)
returns void
language plpgsql
as $$
declare
  pass kernel.pass := (select p from kernel.pass p where p.loop_id = target and p.ended_at is null);
begin
  if pass.turn_id is not null then
    perform kernel.lock_contexts(array[t.context_id])
    from kernel.turn t where t.id = pass.turn_id and t.ended_at is null;
    perform kernel.end_turn(t, 'cancelled', ender => kernel.caller())
    from kernel.turn t where t.id = pass.turn_id and t.ended_at is null;
    perform kernel.end_pass(pass, 'unchecked', reason);
  end if;
  update kernel.loop l set state = end_loop.state, reason = end_loop.reason, ended_at = kernel.now()
  where l.context_id = target;
  delete from kernel.originals o where o.context_id = target;
  perform kernel.add_block(target, kernel.caller(), 'system', 'notification', 'The loop has ended: ' || reason);
  perform kernel.note_change(target, 'loop ended', jsonb_build_object('loop', state));
end $$;

comment on function kernel.end_loop is 'The only way that a locked loop ends. It leaves no pass under way.';
