// Generated from Fixtures/ by Scripts/embed-fixtures. Do not edit.
// swift-format-ignore-file

/// The bundled feeds by file name. A resource bundle would not travel with an installed binary, and `.embedInCode`
/// takes many seconds to compile.
let embeddedFeeds: [String: String] = [
"breeds.json": ##"""
{
  "breeds": [
    {
      "name": "Abyssinian",
      "popularity": 42,
      "known_for": "Egyptian appearance",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Abyssinian.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Abyssinian_cat",
      "credit": "Josh Adams",
      "license": "public_domain",
      "description": "The Abyssinian is a slim, short-haired cat whose every hair carries bands of colour, a pattern called ticking. It is named after Abyssinia, now Ethiopia, though genetic studies point to the coasts of the Indian Ocean. It is busy and curious, and likes a high perch."
    },
    {
      "name": "Balinese",
      "popularity": 51,
      "known_for": "plumed tail",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Balinese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Balinese_cat",
      "credit": "Pxhere",
      "license": "cc1",
      "description": "The Balinese is a Siamese with a longer, silky coat and a plume of a tail. Breeders in the United States established it in the mid-twentieth century from long-haired kittens in Siamese litters. The name honours the dancers of Bali; the cat has no tie to the island."
    },
    {
      "name": "Bengal",
      "popularity": 62,
      "known_for": "jungle-cat appearance",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Bengal.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Bengal_cat",
      "credit": "Lachlan Rogers",
      "license": "cc2",
      "description": "The Bengal descends from crosses of domestic cats with the Asian leopard cat. Its sleek coat is spotted, rosetted or marbled, and sometimes seems to glitter. It needs plenty of exercise, and many Bengals enjoy water."
    },
    {
      "name": "Burmese",
      "popularity": 43,
      "known_for": "playful temperament",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Burmese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Burmese_cat",
      "credit": "Larisa Okhtienko",
      "license": "cc1",
      "description": "Most Burmese trace back to Wong Mau, a brown cat brought from Burma to San Francisco in 1930. The breed is compact and heavier than it looks, with a glossy coat and golden eyes. It seeks out people and stays playful well into adulthood."
    },
    {
      "name": "Devon Rex",
      "popularity": 61,
      "known_for": "large ears",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/DevonRex.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Devon_Rex",
      "credit": "Karen Mitchell",
      "license": "cc1",
      "description": "The Devon Rex began with a curly-coated kitten found in Devon, England, around 1960. It has a short, wavy coat, big low-set ears and an impish face. Its curls come from a different gene than those of the Cornish Rex."
    },
    {
      "name": "Maine Coon",
      "popularity": 44,
      "known_for": "large size and long coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/MaineCoon.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Maine_Coon",
      "credit": "Jan Messersmith",
      "license": "cc4",
      "description": "The Maine Coon arose as a farm cat in New England and is the state cat of Maine. It is among the biggest domestic breeds, with a shaggy coat, tufted paws and a bushy tail that suit hard winters. It matures slowly and is known for an easy temper and a chirping voice."
    },
    {
      "name": "Manx",
      "popularity": 57,
      "known_for": "stubby tail",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Manx.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Manx_cat",
      "credit": "Michelle Weigold",
      "license": "cc4",
      "description": "The Manx comes from the Isle of Man, where a mutation that shortens the tail spread through the island's cats. Some have no tail, some a stump, and some nearly a whole one. Long hind legs and a round head complete the look, and the breed has a name as a good mouser."
    },
    {
      "name": "Ragdoll",
      "popularity": 53,
      "known_for": "docile, dog-like temperament",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Ragdoll.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Ragdoll",
      "credit": "Shadowmeld Photography",
      "license": "cc4",
      "description": "Ann Baker developed the Ragdoll in California in the 1960s. It is a large, blue-eyed cat with a soft, pointed coat of medium length. It is named for its habit of relaxing when picked up, and often follows its people from room to room."
    },
    {
      "name": "Russian Blue",
      "popularity": 60,
      "known_for": "short, dense coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/RussianBlue.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Russian_Blue",
      "credit": "Doug Miller",
      "license": "cc2",
      "description": "The Russian Blue is thought to have reached western Europe on ships from the port of Arkhangelsk. Its plush double coat is blue-grey with silver tips, and its eyes are green. It tends to be shy with strangers and devoted to its household."
    },
    {
      "name": "Savannah",
      "popularity": 45,
      "known_for": "serval ancestry",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Savannah.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Savannah_cat",
      "credit": "Jason Douglas",
      "license": "public_domain",
      "description": "The Savannah is a hybrid of the domestic cat and the African serval, first bred in 1986. It is tall and spotted, with long legs and big ears, and early generations are the largest. Some countries and states restrict keeping one."
    },
    {
      "name": "Siamese",
      "popularity": 59,
      "known_for": "dark points and talkative nature",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Siamese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Siamese_cat",
      "credit": "Eric Sonstroem",
      "license": "cc2",
      "description": "The Siamese comes from Thailand, once called Siam, and reached Europe in the nineteenth century. Its pigment forms only where the skin is cool, which darkens the face, ears, legs and tail. It has blue eyes, a loud voice and a strong wish for company."
    },
    {
      "name": "Tonkinese",
      "popularity": 46,
      "known_for": "dark points and soft coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Tonkinese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Tonkinese_cat",
      "credit": "Josh Adams",
      "license": "public_domain",
      "description": "The Tonkinese was bred in North America from the Siamese and the Burmese, and falls between them in build. Its best-known coat, called mink, has soft points and comes with aqua eyes. It is lively and sociable."
    },
    {
      "name": "Turkish Angora",
      "popularity": 58,
      "known_for": "long coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/TurkishAngora.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Turkish_Angora",
      "credit": "Jean Beaufort",
      "license": "cc1",
      "description": "The Turkish Angora is an old natural breed from the region of Ankara, whose zoo has long run a programme to preserve it. It is fine-boned, with a silky single coat that is traditionally white. Its eyes may be blue, amber, green or one of each of two colours."
    },
    {
      "name": "Van",
      "popularity": 47,
      "known_for": "swimming ability",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Van.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Van_cat",
      "credit": "Coombstation",
      "license": "cc1",
      "description": "The Van cat is a landrace from around Lake Van in eastern Turkey. It is usually chalk white, often with one blue eye and one amber, and it is said to swim willingly. It is distinct from the Turkish Van, a pedigree breed developed in Britain."
    }
  ]
}

"""##,
"breeds_empty.json": ##"""
{
  "breeds": []
}

"""##,
"breeds_malformed.json": ##"""
{
  "breeds": [the cat walked over the keyboard

"""##,
"breeds_with_more.json": ##"""
{
  "breeds": [
    {
      "name": "Clouded Leopard",
      "popularity": 17,
      "known_for": "climbing ability",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/CloudedLeopard.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Clouded_leopard",
      "credit": "Trisha Shears",
      "license": "cc3",
      "description": "The clouded leopard is a wild cat of the forests between the Himalayan foothills and mainland Southeast Asia. It is named for the large, cloud-shaped blotches on its coat. Flexible ankles and a long tail let it climb down a trunk head first."
    },
    {
      "name": "European Wildcat",
      "popularity": 19,
      "known_for": "warm coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/EuropeanWildcat.jpg",
      "info_url": "https://en.wikipedia.org/wiki/European_wildcat",
      "credit": "Tambako The Jaguar",
      "license": "ccnd2",
      "description": "The European wildcat lives in woodland in continental Europe, Scotland, Turkey and the Caucasus. It resembles a sturdy tabby, with thick fur and a blunt, ringed tail. It hunts mostly rodents and rabbits, and interbreeding with house cats threatens some populations."
    },
    {
      "name": "Sand Cat",
      "popularity": 21,
      "known_for": "sad face",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Sand.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Sand_cat",
      "credit": "Clément Bardot",
      "license": "cc4",
      "description": "The sand cat is a small wild cat of the deserts of North Africa, Arabia and Central Asia. Fur on its soles shields it from hot ground, and its wide ears pick up prey beneath the sand. It shelters in burrows and gets most of its water from food."
    },
    {
      "name": "Serval",
      "popularity": 39,
      "known_for": "jumping ability",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Serval.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Serval",
      "credit": "Lilla Frerichs",
      "license": "public_domain",
      "description": "The serval is a wild cat of the grasslands and wetlands of sub-Saharan Africa. For its size it has the longest legs of any cat. It finds rodents by ear and drops on them from a high leap."
    },
    {
      "name": "Smilodon",
      "popularity": 22,
      "known_for": "resistance to house training",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Smilodon.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Smilodon",
      "credit": "Vitor vacs",
      "license": "pinterest",
      "description": "Smilodon is an extinct sabre-toothed cat that lived in the Americas until about ten thousand years ago. It held large prey with powerful forelimbs and killed with long upper canines. The La Brea Tar Pits in Los Angeles have yielded its largest collection of fossils."
    },
    {
      "name": "Abyssinian",
      "popularity": 42,
      "known_for": "Egyptian appearance",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Abyssinian.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Abyssinian_cat",
      "credit": "Josh Adams",
      "license": "public_domain",
      "description": "The Abyssinian is a slim, short-haired cat whose every hair carries bands of colour, a pattern called ticking. It is named after Abyssinia, now Ethiopia, though genetic studies point to the coasts of the Indian Ocean. It is busy and curious, and likes a high perch."
    },
    {
      "name": "Balinese",
      "popularity": 51,
      "known_for": "plumed tail",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Balinese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Balinese_cat",
      "credit": "Pxhere",
      "license": "cc1",
      "description": "The Balinese is a Siamese with a longer, silky coat and a plume of a tail. Breeders in the United States established it in the mid-twentieth century from long-haired kittens in Siamese litters. The name honours the dancers of Bali; the cat has no tie to the island."
    },
    {
      "name": "Bengal",
      "popularity": 62,
      "known_for": "jungle-cat appearance",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Bengal.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Bengal_cat",
      "credit": "Lachlan Rogers",
      "license": "cc2",
      "description": "The Bengal descends from crosses of domestic cats with the Asian leopard cat. Its sleek coat is spotted, rosetted or marbled, and sometimes seems to glitter. It needs plenty of exercise, and many Bengals enjoy water."
    },
    {
      "name": "Burmese",
      "popularity": 43,
      "known_for": "playful temperament",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Burmese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Burmese_cat",
      "credit": "Larisa Okhtienko",
      "license": "cc1",
      "description": "Most Burmese trace back to Wong Mau, a brown cat brought from Burma to San Francisco in 1930. The breed is compact and heavier than it looks, with a glossy coat and golden eyes. It seeks out people and stays playful well into adulthood."
    },
    {
      "name": "Devon Rex",
      "popularity": 61,
      "known_for": "large ears",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/DevonRex.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Devon_Rex",
      "credit": "Karen Mitchell",
      "license": "cc1",
      "description": "The Devon Rex began with a curly-coated kitten found in Devon, England, around 1960. It has a short, wavy coat, big low-set ears and an impish face. Its curls come from a different gene than those of the Cornish Rex."
    },
    {
      "name": "Maine Coon",
      "popularity": 44,
      "known_for": "large size and long coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/MaineCoon.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Maine_Coon",
      "credit": "Jan Messersmith",
      "license": "cc4",
      "description": "The Maine Coon arose as a farm cat in New England and is the state cat of Maine. It is among the biggest domestic breeds, with a shaggy coat, tufted paws and a bushy tail that suit hard winters. It matures slowly and is known for an easy temper and a chirping voice."
    },
    {
      "name": "Manx",
      "popularity": 57,
      "known_for": "stubby tail",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Manx.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Manx_cat",
      "credit": "Michelle Weigold",
      "license": "cc4",
      "description": "The Manx comes from the Isle of Man, where a mutation that shortens the tail spread through the island's cats. Some have no tail, some a stump, and some nearly a whole one. Long hind legs and a round head complete the look, and the breed has a name as a good mouser."
    },
    {
      "name": "Ragdoll",
      "popularity": 53,
      "known_for": "docile, dog-like temperament",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Ragdoll.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Ragdoll",
      "credit": "Shadowmeld Photography",
      "license": "cc4",
      "description": "Ann Baker developed the Ragdoll in California in the 1960s. It is a large, blue-eyed cat with a soft, pointed coat of medium length. It is named for its habit of relaxing when picked up, and often follows its people from room to room."
    },
    {
      "name": "Russian Blue",
      "popularity": 60,
      "known_for": "short, dense coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/RussianBlue.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Russian_Blue",
      "credit": "Doug Miller",
      "license": "cc2",
      "description": "The Russian Blue is thought to have reached western Europe on ships from the port of Arkhangelsk. Its plush double coat is blue-grey with silver tips, and its eyes are green. It tends to be shy with strangers and devoted to its household."
    },
    {
      "name": "Savannah",
      "popularity": 45,
      "known_for": "serval ancestry",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Savannah.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Savannah_cat",
      "credit": "Jason Douglas",
      "license": "public_domain",
      "description": "The Savannah is a hybrid of the domestic cat and the African serval, first bred in 1986. It is tall and spotted, with long legs and big ears, and early generations are the largest. Some countries and states restrict keeping one."
    },
    {
      "name": "Siamese",
      "popularity": 59,
      "known_for": "dark points and talkative nature",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Siamese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Siamese_cat",
      "credit": "Eric Sonstroem",
      "license": "cc2",
      "description": "The Siamese comes from Thailand, once called Siam, and reached Europe in the nineteenth century. Its pigment forms only where the skin is cool, which darkens the face, ears, legs and tail. It has blue eyes, a loud voice and a strong wish for company."
    },
    {
      "name": "Tonkinese",
      "popularity": 46,
      "known_for": "dark points and soft coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Tonkinese.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Tonkinese_cat",
      "credit": "Josh Adams",
      "license": "public_domain",
      "description": "The Tonkinese was bred in North America from the Siamese and the Burmese, and falls between them in build. Its best-known coat, called mink, has soft points and comes with aqua eyes. It is lively and sociable."
    },
    {
      "name": "Turkish Angora",
      "popularity": 58,
      "known_for": "long coat",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/TurkishAngora.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Turkish_Angora",
      "credit": "Jean Beaufort",
      "license": "cc1",
      "description": "The Turkish Angora is an old natural breed from the region of Ankara, whose zoo has long run a programme to preserve it. It is fine-boned, with a silky single coat that is traditionally white. Its eyes may be blue, amber, green or one of each of two colours."
    },
    {
      "name": "Van",
      "popularity": 47,
      "known_for": "swimming ability",
      "photo_url": "https://raceconditionsoftware.s3.us-west-1.amazonaws.com/CatFancy/img/Van.jpg",
      "info_url": "https://en.wikipedia.org/wiki/Van_cat",
      "credit": "Coombstation",
      "license": "cc1",
      "description": "The Van cat is a landrace from around Lake Van in eastern Turkey. It is usually chalk white, often with one blue eye and one amber, and it is said to swim willingly. It is distinct from the Turkish Van, a pedigree breed developed in Britain."
    }
  ]
}

"""##,
]
