create or replace function kj.database_time()
returns double precision
language sql stable security definer set search_path = ''
as $$ select extract(epoch from kernel.now())::double precision $$;

comment on function kj.database_time is 'The clock that cues and tempo maps are on, in seconds since 1970.';
