create or replace function kernel.refer(turn kernel.turn, reviewer integer, kind text, reason text)
returns kj.asks
language plpgsql
as $$
begin
  if exists (select from kernel.pending p where p.id = turn.ask_id and reviewer in (p.performer_id, p.reviewer_id)) then
    raise '% already reviews this ask, or is its performer', kernel.name_of(reviewer)
      using errcode = 'KJ608', hint = 'answer it, or escalate it to someone else with --to';
  end if;
  -- As when an ask is raised, so that the new reviewer cannot be retiring at this moment.
  perform from kernel.setting for key share;
  insert into kernel.referral (ask_id, performer_id, reviewer_id, referrer_id, kind, reason, created_at)
  values (turn.ask_id, turn.performer_id, kernel.require_active(reviewer), kernel.actor(), kind, reason, kernel.now());
  perform kernel.record_event(
    turn.context_id, 'ask', jsonb_build_object(
      'ask', turn.ask_id, 'state', 'pending', 'reviewer', kernel.name_of(reviewer)
    )
  );
  return kj.ask(turn.ask_id::text);
end $$;

comment on function kernel.refer is 'Give the ask that a turn waits on to another reviewer.';
