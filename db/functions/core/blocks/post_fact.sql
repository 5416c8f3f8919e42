create or replace function kj.post_fact(context text, topic text, content text)
returns bigint
language plpgsql security definer set search_path = '' set enable_seqscan = off set jit = off
as $$
declare
  target bigint := kernel.lock_context(context);
  latest kernel.revision;
begin
  -- Every revision of a fact carries its topic, so the index of facts holds each one's newest.
  select * into latest from (
    select distinct on (r.block_id) r.*
    from kernel.lineage(target, null, 0) l, lateral (
      select * from kernel.revision r where r.context_id = l.context_id and r.version <= l.upto and r.detail ? 'fact'
      offset 0
    ) r
    order by r.block_id, r.version desc
  ) r
  where r.detail ->> 'fact' = topic and r.change <> 'removed' and not r.excluded order by r.position desc limit 1;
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
