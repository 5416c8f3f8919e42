create or replace function kj_worker.due_tracks()
returns setof bigint
language sql stable security definer set search_path = ''
as $$
  select t.id from kernel.track t join kernel.context score on score.id = t.score_id
  where t.state = 'playing'
    or score.state <> 'archived' and exists (select from kernel.cell c where c.track_id = t.id and c.id > t.scored_cell)
$$;

comment on function kj_worker.due_tracks is 'The tracks that are playing, or whose score context is behind.';
