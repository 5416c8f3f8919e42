create or replace function kj.collect_prompt(request uuid, give_up boolean default false)
returns jsonb
language sql security definer set search_path = ''
as $$
  delete from kernel.prompt_request r
  where r.id = request and r.requester_id = kernel.actor() and (r.reply is not null or give_up)
  returning r.reply
$$;

comment on function kj.collect_prompt is
  'The reply to your request for a prompt, once, as `text`, `caveats` and `error`. Null until there is one.';
