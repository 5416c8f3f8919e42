create or replace function kj_worker.reject_call(target bigint, token bigint, call bigint, cause text)
returns void
language sql security definer set search_path = ''
as $$ select kernel.decline_call(kernel.lock_turn(target, token), call, cause) $$;

comment on function kj_worker.reject_call is
  'Send a malformed tool call back to the model, without troubling a reviewer.';
