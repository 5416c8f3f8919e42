create or replace function kj.phrase_at(track text, beat double precision)
returns bigint
language plpgsql stable security definer set search_path = ''
as $$ begin return kernel.phrase_of(kernel.find_track(track), kernel.require_between('a beat', beat, 0, 1e9)); end $$;

comment on function kj.phrase_at is 'The phrase that a beat falls in. In a song, phrases are not all of one length.';
