create or replace function kj_worker.start_background(ask uuid, process jsonb)
returns void
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  insert into kernel.background (ask_id, process) values ($1, $2);
$$;

comment on function kj_worker.start_background is 'Record that a redeemed command is to outlive its call.';
