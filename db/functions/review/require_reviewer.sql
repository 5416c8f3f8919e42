create or replace function kernel.require_reviewer(turn kernel.turn)
returns void
language plpgsql stable
as $$
declare
  reviewer integer := (select p.reviewer_id from kernel.pending p where p.context_id = turn.context_id);
begin
  if reviewer is distinct from kernel.actor() then
    raise 'only % may answer this ask', kernel.name_of(reviewer) using errcode = 'KJ604', hint = case
      when kernel.actor() = kernel.default_reviewer() and kernel.actor() <> turn.performer_id then 'take it back with `kj ledger reclaim`'
      when kernel.actor() in (turn.performer_id, turn.requester_id) then 'wait for them, or withdraw it with `kj ledger cancel`'
      else 'leave it for them' end;
  end if;
end $$;

comment on function kernel.require_reviewer is 'Refuse anyone but the present reviewer of the ask that a locked turn waits on.';
