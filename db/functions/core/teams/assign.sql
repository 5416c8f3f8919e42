create or replace function kj_worker.assign(target bigint, token bigint, ask uuid, job jsonb)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  here kernel.context := (select c from kernel.context c where c.id = target);
  child uuid;
  started bigint;
  result bigint := (select r.result_block_id from kernel.redemption r where r.ask_id = ask);
begin
  -- Safe to repeat, so that a dropped connection makes no second child.
  if exists (select from kernel.assignment j where j.ask_id = ask) then
    return;
  end if;
  child := kj_worker.find_assignee(here.uid, job ->> 'label', job ->> 'type', job ->> 'model');
  perform kj_worker.act_as(here.performer_id, here.uid, kernel.name_of(turn.requester_id));
  if child is null then
    child := kernel.make_child(here, job);
  else
    perform kernel.narrow_child(here, child);
  end if;
  started := kj.drive(child::text, job ->> 'prompt');
  update kernel.turn t set is_unattended = true where t.id = started;
  -- A prompt that joins a turn takes the place of the one that began it.
  update kernel.assignment j set owes_report = false where j.owes_report and j.turn_id = started;

  perform kernel.revise_block(target, result, here.performer_id, more_detail => jsonb_build_object('child', child));
  insert into kernel.assignment (ask_id, parent_turn_id, context_id, version, prompt_id, turn_id, shares_folder, is_awaited)
  select ask, turn.id, target, kernel.require_version(target, null), turn.prompt_id, started,
    c.cwd is not distinct from here.cwd,
    -- A child's last reply is all that its parent reads, so it cannot leave work of its own behind.
    here.level > 0 or not job @> '{"background": true}'
  from kernel.context c where c.uid = child;
end $$;

comment on function kj_worker.assign is
  'Give a job to a new child, or to the one that has its label, for a call of `delegate` that has been redeemed. The '
  'call stays open, and `next_step` gives its result.';
