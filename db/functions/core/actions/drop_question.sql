create or replace function kj_worker.drop_question(target bigint, token bigint)
returns void
language sql security definer set search_path = ''
set lock_timeout = '100ms'
as $$ select from kernel.withdraw_question(kernel.lock_turn(target, token)) $$;

comment on function kj_worker.drop_question is 'Take back a question whose server has stopped waiting for the answer.';
