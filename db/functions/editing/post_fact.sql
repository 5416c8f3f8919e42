create or replace function kj.post_fact(context text, topic text, content text)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  latest kernel.revision;
begin
  select * into latest from kernel.revisions(target) r
  where r.detail ->> 'fact' = topic and not r.excluded order by r.position desc limit 1;
  if found and kernel.content(latest) = content then
    return latest.block_id;
  end if;
  return kernel.add_block(
    target, kernel.actor(), 'system', 'notification', content, detail => jsonb_build_object('fact', topic)
  );
end $$;

comment on function kj.post_fact is
  'Add a notification, unless the last on this topic says the same. Unlike an instruction, it leaves the cached '
  'prefix alone.';
