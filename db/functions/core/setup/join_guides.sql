create or replace function kj_worker.join_guides(
  target bigint, token bigint, folders text[], guides text[], problems text[]
)
returns void
language plpgsql security definer set search_path = ''
set lock_timeout = '100ms'
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  context uuid := (select c.uid from kernel.context c where c.id = target);
begin
  perform kj_worker.act_as(turn.performer_id, context, kernel.name_of(turn.requester_id));
  perform kj.post_fact(context::text, 'guide ' || folder, guide) from unnest(folders, guides) g (folder, guide);
  perform kernel.tell_of_guides(target, problems);
end $$;

comment on function kj_worker.join_guides is
  'Give a model the guides of folders that it has begun to work under, unless it has them. They are facts, so they '
  'leave the cached prefix alone, outlast a summary, and pass to forks.';
