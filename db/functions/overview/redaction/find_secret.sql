create or replace function kj.find_secret(secret text)
returns kj.redaction
language plpgsql security definer set search_path = '' set jit = off
as $$
declare
  seen kj.redaction;
begin
  perform kernel.require_secret(secret);
  seen := kernel.survey_secret(secret);
  seen.places := kernel.sweep(secret, masks => false);
  return seen;
end $$;

comment on function kj.find_secret is 'What kj.redact would touch. It changes nothing.';
