create or replace function kernel.plays_in(chair kernel.chair, stretch kernel.stretch)
returns boolean
language sql immutable
as $$ select not chair.muted and (stretch.players is null or chair.name = any (stretch.players)) $$;

comment on function kernel.plays_in is 'Whether a player is heard in a stretch, or sits it out.';
