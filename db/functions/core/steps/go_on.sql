create or replace function kj_worker.go_on(target bigint, token bigint, goes_on boolean, begins_next boolean)
returns jsonb
language plpgsql security definer set search_path = ''
as $$
begin
  if (goes_on and begins_next) is not true then
    return to_jsonb(goes_on);
  end if;
  -- A result that is sent again, because the answer was lost, may have begun a model call the first time.
  return kj_worker.next_step(target, token, follows_own => not exists (
    select from kernel.job j join kernel.turn t on t.id = j.turn_id join kernel.model_call c on c.id = t.model_call_id
    where j.context_id = target and j.fence = token and c.state = 'running'
  ));
end $$;

comment on function kj_worker.go_on is
  'Given the answer of a write that ended a step: the next step, begun in the same commit, or else just that answer.';
