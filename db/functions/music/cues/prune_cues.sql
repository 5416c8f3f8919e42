create or replace function kj_worker.prune_cues()
returns void
language sql security definer set search_path = ''
as $$
  select kernel.require_service();
  delete from kernel.cue c
  where c.emitted_at < kernel.now() - interval '1 day'
    and c.id not in (select id from kj.read_cues())
    -- A channel's newest cue is how a reader's place is told from one ahead of a restored database.
    and c.id not in (select max(id) from kernel.cue group by channel);
$$;

comment on function kj_worker.prune_cues is 'Delete the cues over a day old that a new reader would not be given.';
