create or replace function kj.node_add_phrase(
  session uuid, track text, player text, phrase bigint, notes jsonb, abc text, controls jsonb default '[]',
  in_form boolean default false
)
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  sender text := (kernel.require_node(session)).name;
begin
  if not exists (
    select from kj.routes r
    where (r.node, r.direction, r.track, r.player) = (sender, 'in', node_add_phrase.track, node_add_phrase.player)
  ) then
    raise 'no input of this node plays as % on %', to_json(player), to_json(track)
      using errcode = 'KJN06', hint = 'run `kj audio join TRACK --port PORT`';
  end if;
  perform kj.add_phrase(
    track, notes, abc, phrase, player, sound => false, controls => controls,
    first_bar => case when in_form is not true then phrase * (kj.track(track)).bars end
  );
end $$;

comment on function kj.node_add_phrase is
  'Commit a phrase that was played live on an input which has joined a track. With `in_form` it is one of kj.phrases. '
  'Otherwise whole phrases are counted from the track''s first bar, wherever a song''s sections fall.';
