create or replace function kj.call_as_guest(
  context text, tool text, input jsonb, process text default '', again boolean default false
)
returns kj.guest_call
language plpgsql security definer set search_path = ''
as $$
declare
  guest integer := kernel.require_guest();
  target bigint := kernel.lock_context(context);
  home kernel.context := (select c from kernel.context c where c.id = target and c.performer_id = guest);
  wanted bytea := sha256(convert_to(jsonb_build_array(tool, input)::text, 'utf8'));
  handed bigint;
  answer kj.guest_call;
begin
  if not exists (select from kernel.guest_context g where g.context_id = home.id and g.home_id = home.id) then
    raise '% is not the home of %', to_json(context), kernel.name_of(guest)
      using errcode = 'KJS02', hint = 'use the context that `kj guest enter` gives';
  end if;

  -- What went to a reviewer is shared by all of a character's processes, and is still the answer for a while after
  -- one has had it. What ran unasked is only ever owed to its own process, and only once.
  select h.turn_id into handed
  from kernel.handed_call h,
    lateral (select bool_or(a.reviewer_id is not null) from kernel.ask a where a.turn_id = h.turn_id) r (is_reviewed)
  where h.home_id = home.id and h.digest = wanted and case
    when h.delivered_at is null then r.is_reviewed or h.process = call_as_guest.process
    else r.is_reviewed and not again and h.delivered_at > kernel.now() - interval '5 minutes' end
  order by h.turn_id desc limit 1;
  if found then
    answer := kj.guest_call(handed);
    answer.is_repeat := true;
    return answer;
  end if;

  target := kernel.idle_context(home);
  insert into kernel.turn (context_id, start_version, created_at, requester_id, performer_id, state, resumes)
  values (target, kernel.require_version(target, null), kernel.now(), guest, guest, 'queued', false)
  returning id into handed;
  insert into kernel.handed_call values (
    handed,
    kernel.add_block(
      target, guest, 'model', 'tool_call', input::text, 'pending', jsonb_build_object('tool', tool),
      content_type => 'application/json'
    ),
    home.id, null, wanted, process
  );
  perform kernel.record_event(target, 'turn', jsonb_build_object('turn', handed, 'state', 'queued'));
  perform kernel.enqueue(target, 'turn', handed);
  return kj.guest_call(handed);
end $$;

comment on function kj.call_as_guest is
  'Put one tool call through the gate, in a turn that calls no model. An identical retry gives the earlier call; '
  '`again` starts another once that one''s result has been delivered.';
