create or replace function kj.attach_player(
  track text, player text, type text default 'musician', model text default null, program integer default null,
  drums boolean default null
)
returns kj.players
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.find_track(track);
  own_label text := track || '/' || kernel.require_part_name('player''s name', player);
  score text := (select uid from kernel.context where id = t.score_id);
  chair kernel.chair;
  seated kernel.context;
begin
  -- Whoever changes the band's members holds the score, so two cannot both find a name free.
  perform kernel.lock_context(score);
  if not exists (select from kernel.chair c where c.track_id = t.id and c.name = player and c.detached_at is null) then
    perform kj.register_types('{musician}') where type = 'musician';
    update kernel.context_type k set is_hurried = true where k.name = 'musician' and not k.is_hurried;
    select * into seated from kernel.context c
    where c.label in (own_label, player) and c.type = attach_player.type and c.state <> 'archived'
      and not exists (select from kernel.chair k where k.context_id = c.id and k.detached_at is null)
    order by c.label = own_label desc limit 1;
    if not found then
      seated.uid := kj.create_context(own_label, type);
    end if;
    perform kj.move_context(seated.uid::text, score);
    insert into kernel.chair (track_id, name, context_id, channel, program)
    values (t.id, player, kernel.find_context(seated.uid::text), kernel.free_channel(t.id), 0);
  end if;

  chair := kernel.lock_chair(track, player);
  if model is not null then
    update kernel.context set (backend_id, model) = (select * from kernel.find_model(nullif(attach_player.model, '')))
    where id = chair.context_id;
    perform kernel.note_change(chair.context_id, 'changed', jsonb_build_object('model', nullif(model, '')));
    chair.seconds := '{}';
  end if;
  update kernel.chair c
  set seconds = chair.seconds,
    program = kernel.require_between('a program', coalesce(attach_player.program, c.program), 0, 127),
    channel = case when drums then 9 when not drums and c.channel = 9 then kernel.free_channel(t.id) else c.channel end
  where c.id = chair.id;
  return (select v from kj.players v where v.id = chair.id);
end $$;

comment on function kj.attach_player is
  'Seat a player on a track, or change a seated one''s model or instrument. Its context is a free one of that type '
  'labelled TRACK/PLAYER or PLAYER, or else a new one, and goes under the score. An empty model means the type''s.';
