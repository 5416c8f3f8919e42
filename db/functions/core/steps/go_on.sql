create or replace function kj_worker.go_on(target bigint, token bigint, goes_on boolean, begins_next boolean)
returns jsonb
language plpgsql security definer set search_path = ''
as $$
begin
  return case when goes_on and begins_next then kj_worker.next_step(target, token, follows_own => true)
    else to_jsonb(goes_on) end;
end $$;

comment on function kj_worker.go_on is
  'Given the answer of a write that ended a step: the next step, begun in the same commit, or else just that answer.';
