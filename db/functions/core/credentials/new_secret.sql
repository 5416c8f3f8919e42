create or replace function kernel.new_secret(prefix text)
returns text
language sql volatile
-- gen_random_uuid draws on the system's strong source; two of them give 244 random bits.
as $$ select prefix || '_' || replace(gen_random_uuid()::text || gen_random_uuid()::text, '-', '') $$;

comment on function kernel.new_secret is 'A secret that cannot be guessed, so that one round of SHA-256 can keep it.';
