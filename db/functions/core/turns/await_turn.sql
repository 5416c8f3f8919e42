create or replace function kj_worker.await_turn(target bigint, token bigint, ref text, timeout interval)
returns boolean
language sql security definer set search_path = ''
as $$ select kj_worker.await_turns(target, token, array[ref], timeout) $$;

comment on function kj_worker.await_turn is '`await_turns`, for one context.';
