create or replace function kernel.has_lost_listener(t kernel.track)
returns boolean
language sql stable
as $$ select t.listener is not null and not exists (select from kj.roster r where r.id = t.listener) $$;

comment on function kernel.has_lost_listener is 'Whether a track plays for a seat that is no longer on the roster.';
